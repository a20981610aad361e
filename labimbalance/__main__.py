from labimbalance.cli import main

raise SystemExit(main())

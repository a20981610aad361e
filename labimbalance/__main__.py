from labimbalance.cli import start

raise SystemExit(start())

"""Progress that is not a bar. It is logged at INFO, so nothing shows unless a program asks."""

import logging

log = logging.getLogger("labimbalance")

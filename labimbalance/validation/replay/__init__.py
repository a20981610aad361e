"""Writing a study as a folder that R can check by itself."""

from labimbalance.validation.replay._folder import to_r

__all__ = ["to_r"]

"""What Python users call."""

from mmqscraft.compat import require_opencv

require_opencv()

"""What leaves Kairos for people and their dashboards: metrics and notifications."""

from .metrics import Metrics
from .settings import NotifySettings

__all__ = ["Metrics", "NotifySettings"]

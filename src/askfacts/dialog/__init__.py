"""Follow-ups: which earlier thing is in focus, and what a turn asks of it."""

from askfacts.dialog.conversation import Conversation, Listener, Reply
from askfacts.dialog.history import Referent

__all__ = ["Conversation", "Listener", "Referent", "Reply"]

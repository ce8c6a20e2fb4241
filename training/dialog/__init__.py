"""Train the focal predictor and the picker of askfacts.dialog. See docs/conversation.md."""

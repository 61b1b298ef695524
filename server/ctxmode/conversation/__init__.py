"""Conversations: messages, facts and summaries, their store, and which of them a request gets."""

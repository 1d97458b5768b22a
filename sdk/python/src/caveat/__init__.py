"""Put a tool function behind caveat. Every decision is the gate's; this package only carries them."""

from .errors import CaveatError, GateError, Held, Refused
from .gate import Gate
from .messages import Action, Answer, Event, Pattern, Threat

__all__ = ["Action", "Answer", "CaveatError", "Event", "Gate", "GateError", "Held", "Pattern", "Refused", "Threat"]

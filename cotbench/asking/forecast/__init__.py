"""What a run would take: its cases are rehearsed on the store, and what they lack is priced."""

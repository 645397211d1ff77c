"""Forecasting a run: its cases are rehearsed on the store, and what it lacks is priced."""

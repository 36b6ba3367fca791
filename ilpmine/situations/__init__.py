"""Recognising, discovering and forecasting situations in wearable streams."""

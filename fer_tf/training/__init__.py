"""Devices, one step loop, checkpoints, transfer and calibration. Nothing here knows a method."""

"""Thin adapters from the core to PettingZoo, Gymnasium and batches."""

"""What a run stores: settings, checkpoints, logs and curves."""

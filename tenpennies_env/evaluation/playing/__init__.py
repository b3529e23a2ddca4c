"""Playing matches: from a schedule of deals to their score sheets."""

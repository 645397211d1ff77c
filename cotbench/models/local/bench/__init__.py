"""`cotbench bench`: the engine's speed on this device, beside its limits."""

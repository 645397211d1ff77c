"""The local engine as Ray actors: one for each GPU of the cluster, or else for each node."""

EXHIBITS: dict[str, object] = {}

import yaml

from protoprobe.core.jsontext import Json


def load_yaml(text: str) -> Json:
    """Plain data only: the safe loader builds no objects."""
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))

"""`${VARIABLE}` stands for a secret in everything that is stored or shown."""

import re

PLACEHOLDER = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

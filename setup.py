"""The suite and its data sit at the top of the checkout and are installed inside the package."""

from setuptools import find_packages, setup

TOP_LEVEL = {f"protoprobe.{name}": name for name in ("probes", "fixtures", "providers")}

setup(
    packages=[*find_packages("src"), *TOP_LEVEL],
    package_dir={"protoprobe": "src/protoprobe", **TOP_LEVEL},
    package_data={"": ["*.css", "*.html", "*.js", "*.md", "*.toml", "*.yaml", "py.typed"]},
)

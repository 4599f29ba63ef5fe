"""Scripts that renew the generated parts of the manual. They are not part of the package."""

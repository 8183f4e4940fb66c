"""Jinja2 templates, installed as `ibc_build.templates`."""

"""Word lists and the bundled parser, installed as `ibc_build.data`."""

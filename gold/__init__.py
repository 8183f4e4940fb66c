"""The starter gold paths, installed as `ibc_build.gold`."""

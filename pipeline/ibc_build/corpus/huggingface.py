"""A folder that Hugging Face's `save_to_disk` wrote: Arrow files, in a subfolder for each split."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from ibc_build.corpus.folder import Folder, Record
from ibc_build.io.files import read_text
from ibc_build.util.errors import InputError

_LISTS = ("state.json", "dataset_info.json", "dataset_dict.json")


def own_files(folder: Folder) -> list[Path]:
    splits = {file.parent for file in folder.files if file.name == "state.json"}
    shards = [shard for split in sorted(splits) for shard in _shards(split)]
    return shards and shards + [file for file in folder.files if file.name in _LISTS]


def read(folder: Folder, files: list[Path]) -> Iterator[Record]:
    """The rows of every split. A class label is given by its name, not its number."""
    for shard in (file for file in files if file.name not in _LISTS):
        try:
            with pa.OSFile(str(shard)) as file, pa.ipc.open_stream(file) as batches:
                names = _class_names(batches.schema)
                for batch in batches:
                    for row in batch.to_pylist():
                        named = {column: names[column].get(row[column]) for column in names}
                        yield {"split": folder.name(shard.parent).strip(".")} | row | named
        except pa.ArrowException, OSError:
            raise InputError("this is not a whole Arrow file. Save it again.", shard) from None


def _shards(split: Path) -> list[Path]:
    """The files that state.json lists. Any others are caches of earlier versions."""
    try:
        listed = json.loads(read_text(split / "state.json"))["_data_files"]
        return [split / Path(each["filename"]).name for each in listed]
    except ValueError, KeyError, TypeError:
        return []


def _class_names(schema: pa.Schema) -> dict[str, dict[int, str]]:
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in described.get("info", {}).get("features", {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }

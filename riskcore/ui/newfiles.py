"""Uploading new patients for a trained study."""

from dataclasses import dataclass, replace

import streamlit as st

from riskcore.errors import InputError
from riskcore.reading.files import read_bytes
from riskcore.reading.options import ReadOptions
from riskcore.reading.table import Table
from riskcore.study.study import Study
from riskcore.ui import draw, state
from riskcore.ui.reading import layout_form, questions


@dataclass(frozen=True)
class NewFile:
    name: str
    table: Table


def upload(
    study: Study, label: str, key: str, required: list[str], optional: list[str]
) -> NewFile | None:
    """Read with the model's column kinds. The user can map the wanted columns that are not found."""
    file = st.file_uploader(label, key=state.fresh_key(key))
    if file is None:
        state.keep(f"table:{key}", None)
        return None
    options = state.kept(file.file_id, study.reading)

    def save(changed: ReadOptions) -> None:
        state.keep(file.file_id, changed)

    cached: tuple[object, Table] | None = state.kept(f"table:{key}", None)
    try:
        if cached is None or cached[0] != (file.file_id, options):
            cached = ((file.file_id, options), read_bytes(file.getvalue(), options))
            state.keep(f"table:{key}", cached)
    except InputError as error:
        draw.say(str(error), "warning")
        layout_form(options, save, key)
        if options.rename != study.reading.rename:
            st.button(
                "Undo the mapping of columns",
                on_click=save,
                args=(replace(options, rename=study.reading.rename),),
            )
        return None
    table = cached[1]
    wanted = [*required, *optional]
    mapped = {new: old for old, new in options.rename.items() if old in table.texts}
    absent = [name for name in wanted if name not in table.frame]
    lacking = [name for name in absent if name in required]
    if lacking:
        draw.say(
            f"The file lacks {', '.join(f'“{name}”' for name in lacking)}. Say which of its "
            "columns to use, or add them.",
            "warning",
        )
    spare = [
        old for old, new in zip(table.texts, table.frame.columns, strict=True) if new not in wanted
    ]
    if (absent or mapped) and (spare or mapped):
        with st.expander("Match columns", bool(lacking)), st.container(horizontal=True):
            for name in [name for name in wanted if name in absent or name in mapped][:60]:
                others = {old: new for old, new in options.rename.items() if new != name}

                def match(
                    old: str | None, name: str = name, others: dict[str, str] = others
                ) -> None:
                    save(replace(options, rename=others | ({old: name} if old else {})))

                choices = [*spare, *filter(None, [mapped.get(name)])]
                st.selectbox(
                    draw.literal(name),
                    choices,
                    None,
                    placeholder="Not in the file",
                    width=220,
                    **state.bound(f"{key}:map:{name}", mapped.get(name), match),
                )
    questions(table, options, save, [name for name in table.frame.columns if name not in wanted])
    with st.expander("How the file was read"):
        layout_form(options, save, key, table)
    return None if lacking else NewFile(file.name, table)

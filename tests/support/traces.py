"""Look at the data folder as bytes, and at the history as a user would."""

from backstory.search.query.parsing import parse_query


def files_holding(folder, text):
    """Case is ignored, since the index keeps words in lower case."""
    wanted = text.lower().encode()
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "config.toml")
    try:
        return [file.name for file in files if wanted in file.read_bytes().lower() or text in file.name]
    except FileNotFoundError:  # A running server removed or renamed it meanwhile.
        return files_holding(folder, text)


def everything_visible(history, queries=("parcel invoice", "refund stock label")):
    sessions = history.library.sessions(history.scope)
    hits = [history.searcher.search(parse_query(query), 100) for query in queries]
    return (
        [history.transcripts.markdown(session) for session in sessions],
        [{hit.passage.session.id: round(hit.relevance, 3) for hit in found} for found in hits],
    )

from hypothesis import strategies as st

texts = st.text(st.characters(exclude_categories=["Cs"]))
"""The same as `st.text()`, which first takes seconds to try UTF-8 on every character."""

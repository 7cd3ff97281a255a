from tests.llm.conftest import own_folder  # noqa: F401

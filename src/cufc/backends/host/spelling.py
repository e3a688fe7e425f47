"""Small pieces of Fortran that the host's printers share."""


def numbers(texts: list[str]) -> str:
    return f"[integer(8) :: {', '.join(texts)}]"


def deferred_shape(rank: int) -> str:
    return f"({','.join(':' * rank)})" if rank else ""

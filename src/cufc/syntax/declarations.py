"""The grammar of specification statements and of the headers of procedures and types."""

from dataclasses import dataclass, field

from cufc.syntax import tree
from cufc.syntax.classify import CUDA_PREFIXES, PREFIXES, after_keyword
from cufc.syntax.expressions import OPERATOR_SPELLINGS, Cursor
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement, is_name, parsed_once


@dataclass(slots=True)
class AttributeSpec:
    name: str
    first: int
    end: int
    detail: str = ""  # the words in its brackets, as in intent(in)
    shape: list[tree.Expr] | None = None


@dataclass(slots=True)
class Entity:
    name: tree.Name
    end: int = 0
    shape: list[tree.Expr] | None = None
    length: tree.Expr | None = None
    initial: tree.Expr | None = None
    common_block: str = ""


@dataclass(slots=True)
class Declaration:
    """A type declaration, or a statement that gives attributes to a list of names."""

    type: tree.TypeSpec | None
    attributes: list[AttributeSpec]
    entities: list[Entity]


@dataclass(slots=True)
class Use:
    module: tree.Name
    only: bool
    names: list[tuple[str, str]]  # local name, and name in the module


@dataclass(slots=True)
class Header:
    """A SUBROUTINE or FUNCTION statement."""

    name: tree.Name
    prefixes: dict[str, AttributeSpec] = field(default_factory=dict)
    cuda_prefixes: list[AttributeSpec] = field(default_factory=list)  # one may be repeated
    cuda_attributes: set[str] = field(default_factory=set)
    launch_bounds: list[tree.Expr] = field(default_factory=list)
    cluster_dims: list[tree.Expr] = field(default_factory=list)
    type: tree.TypeSpec | None = None
    dummies: list[str] = field(default_factory=list)
    result: str = ""
    binding: str | None = None  # the linker name that BIND(C) gives


# declaration := type-spec (',' attribute)* ['::'] list of entity
@parsed_once
def parse_declaration(statement: Statement) -> Declaration:
    cursor = Cursor(statement)
    type = cursor.type_spec()
    return Declaration(type, _attributes(cursor), _entities(cursor))


# attribute-statement := attribute ['::'] [list of entity]
#                      | 'attributes' '(' list of attribute ')' ['::'] list of entity
@parsed_once
def parse_attribute_statement(statement: Statement) -> Declaration:
    cursor = Cursor(statement)
    if cursor.accept("attributes"):
        attributes = cursor.bracketed(lambda: _attribute(cursor))
    else:
        attributes = [_attribute(cursor)]
    cursor.accept("::")
    return Declaration(None, attributes, _entities(cursor) if cursor.peek() else [])


# procedure-statement := ('procedure' ['(' [interface] ')'] | 'module' 'procedure' | 'final'
#                         | 'enumerator') (',' attribute)* ['::'] list of entity
@parsed_once
def parse_listed_names(statement: Statement) -> tuple[str, Declaration]:
    cursor = Cursor(statement, after_keyword(statement))
    interface = cursor.peek(1) if cursor.peek() == "(" else ""
    cursor.skip_brackets()
    return interface, Declaration(None, _attributes(cursor), _entities(cursor))


# parameter-statement := 'parameter' ('(' list of entity ')' | list of entity)
@parsed_once
def parse_parameters(statement: Statement) -> Declaration:
    cursor = Cursor(statement)
    attribute = AttributeSpec(cursor.take(), statement.first, cursor.at)
    if cursor.peek() != "(":
        return Declaration(None, [attribute], _entities(cursor))
    return Declaration(None, [attribute], cursor.bracketed(lambda: _entity(cursor)))


def declares_cray_pointers(statement: Statement) -> bool:
    return statement.kind is Kind.POINTER and Cursor(statement).peek(1) == "("


# cray-pointers := 'pointer' list of ('(' name ',' entity ')')
@parsed_once
def parse_cray_pointers(statement: Statement) -> list[list[Entity]]:
    cursor = Cursor(statement, statement.first + 1)
    pairs = cursor.list_of(lambda: cursor.bracketed(lambda: _entity(cursor)))
    if any(len(pair) != 2 for pair in pairs):
        raise cursor.expected("a pointer and its pointee in each pair of brackets")
    return pairs


# common := 'common' (['/' [name] '/'] list of entity)*
@parsed_once
def parse_common(statement: Statement) -> Declaration:
    cursor = Cursor(statement, statement.first + 1)
    entities, block = [], ""
    while cursor.peek():
        if cursor.accept("//") or cursor.accept("/", "/"):
            block = ""
        elif cursor.peek() == "/":
            block = cursor.peek(1)
            cursor.at += 3
        elif not cursor.accept(","):
            name = cursor.name()
            entities.append(Entity(name, cursor.at, _shape(cursor), common_block=block))
    return Declaration(
        None, [AttributeSpec("common", statement.first, statement.first + 1)], entities
    )


# groups := 'namelist' ('/' name '/' list of name [','])+
#         | 'equivalence' list of ('(' list of designator ')')
@parsed_once
def parse_groups(statement: Statement) -> tuple[list[tree.Name], list[tree.Name]]:
    """The names of the groups, and of all their members."""
    cursor = Cursor(statement, statement.first + 1)
    groups, members = [], []
    while cursor.peek():
        if cursor.accept("/"):
            groups.append(cursor.name())
            cursor.expect("/")
        elif not (cursor.accept(",") or cursor.accept("(") or cursor.accept(")")):
            members.append(cursor.name())
            while cursor.peek() == "(":
                cursor.skip_brackets()
    return groups, members


# use := 'use' [[',' nature] '::'] name [',' ['only' ':'] list of ([name '=>'] generic-name)]
@parsed_once
def parse_use(statement: Statement) -> Use:
    cursor = Cursor(statement, statement.first + 1)
    if cursor.accept(","):
        cursor.name()
    cursor.accept("::")
    module = cursor.name()
    only = cursor.accept(",") and cursor.accept("only", ":")

    def renaming() -> tuple[str, str]:
        local = generic_name(cursor).name
        return local, generic_name(cursor).name if cursor.accept("=>") else local

    names = cursor.list_of(renaming) if cursor.peek() else []
    cursor.expect_end()
    return Use(module, only, names)


# implicit := 'implicit' ('none' | list of (type-spec '(' list of (letter ['-' letter]) ')'))
@parsed_once
def parse_implicit(statement: Statement) -> dict[str, tree.TypeSpec | None]:
    cursor = Cursor(statement, statement.first + 1)
    rules: dict[str, tree.TypeSpec | None] = {}
    if cursor.accept("none"):
        only_external = cursor.accept("(", "external", ")")
        return rules if only_external else dict.fromkeys("abcdefghijklmnopqrstuvwxyz_")
    while cursor.peek():
        after = statement.closing(cursor.at + 1) + 1
        type = cursor.type_spec(selectors=statement.words[after : after + 1] == ["("])
        cursor.expect("(")
        while cursor.peek(-1) != ")":
            first = cursor.name().name[0]
            last = cursor.name().name[0] if cursor.accept("-") else first
            rules.update((chr(code), type) for code in range(ord(first), ord(last) + 1))
            cursor.take()
        cursor.accept(",")
    return rules


# ignore-tkr := 'ignore_tkr' [list of (['(' letters ')'] name ['=>' name])]
@parsed_once
def parse_ignore_tkr(statement: Statement) -> tuple[dict[str, str], dict[str, str]]:
    """The letters for each name, and in a library's module the dummy that gives its type.

    The name "" stands for every dummy.
    """
    cursor = Cursor(statement, 1)
    ignored, typed_by = {}, {}
    letters = "tkrdm"
    while cursor.peek():
        if cursor.peek() == "(":
            letters = "".join(name.name for name in cursor.bracketed(cursor.name))
        if cursor.peek():
            dummy = cursor.name().name
            ignored[dummy] = "tkrdm" if "a" in letters else letters
            if cursor.accept("=>"):
                typed_by[dummy] = cursor.name().name
            letters = "tkrdm"
        cursor.accept(",")
    return ignored or {"": letters}, typed_by


# type-header := 'type' (',' attribute)* ['::'] name
@parsed_once
def parse_type_header(statement: Statement) -> tuple[tree.Name, list[AttributeSpec]]:
    cursor = Cursor(statement, statement.first + 1)
    attributes = _attributes(cursor)
    return cursor.name(), attributes


# generic-statement := 'generic' [',' access] '::' generic-name '=>' list of name
@parsed_once
def parse_generic_statement(statement: Statement) -> tuple[tree.Name, list[tree.Name]]:
    cursor = Cursor(statement, statement.first + 1)
    _attributes(cursor)
    name = generic_name(cursor)
    cursor.expect("=>")
    return name, cursor.list_of(cursor.name)


def attributes_of_generic(statement: Statement) -> list[AttributeSpec]:
    return _attributes(Cursor(statement, statement.first + 1))


# interface-header := ['abstract'] 'interface' [generic-name]
@parsed_once
def parse_interface_header(statement: Statement) -> tree.Name | None:
    cursor = Cursor(statement, after_keyword(statement))
    return generic_name(cursor) if cursor.peek() else None


# unit-header := ('program' | 'module') name
@parsed_once
def parse_unit_header(statement: Statement) -> tree.Name:
    return Cursor(statement, statement.first + 1).name()


# submodule := 'submodule' '(' name [':' name] ')' name
@parsed_once
def parse_submodule_header(statement: Statement) -> tuple[tree.Name, str]:
    """Its parent and itself, named as their files are: `module` or `module@submodule`."""
    cursor = Cursor(statement, statement.first + 1)
    cursor.expect("(")
    parent = cursor.name()
    module = parent.name
    if cursor.accept(":"):
        parent.name += f"@{cursor.name().name}"
    cursor.expect(")")
    return parent, f"{module}@{cursor.name().name}"


# header := prefix* ('subroutine' | 'function') name ['(' dummies ')'] suffix*
@parsed_once
def parse_header(statement: Statement) -> Header:
    cursor = Cursor(statement)
    header = Header(tree.Name(statement, 0, 0, ""))
    while cursor.peek() not in ("subroutine", "function", "procedure", "moduleprocedure"):
        first, word = cursor.at, cursor.peek()
        if word not in PREFIXES and word not in CUDA_PREFIXES:
            header.type = cursor.type_spec()
            continue
        cursor.at += 1
        if word == "attributes":
            header.cuda_attributes.update(name.name for name in cursor.bracketed(cursor.name))
        elif word == "launch_bounds":
            header.launch_bounds = cursor.bracketed(cursor.expression)
        elif word == "cluster_dims":
            header.cluster_dims = cursor.bracketed(cursor.expression)
        cursor.skip_brackets()
        header.prefixes[word] = AttributeSpec(word, first, cursor.at)
        if word in CUDA_PREFIXES:
            header.cuda_prefixes.append(header.prefixes[word])
    is_function = cursor.take() == "function"
    header.name = cursor.name()
    return _with_dummies(cursor, header, is_function)


# entry := 'entry' name ['(' [list of dummy] ')'] suffix*
def parse_entry(statement: Statement, procedure: Header) -> Header:
    cursor = Cursor(statement, statement.first + 1)
    return _with_dummies(cursor, Header(cursor.name(), procedure.prefixes), bool(procedure.result))


def _with_dummies(cursor: Cursor, header: Header, is_function: bool) -> Header:
    header.result = header.name.name if is_function else ""
    if cursor.peek() == "(":
        header.dummies = cursor.bracketed(lambda: "*" if cursor.accept("*") else cursor.name().name)
    while cursor.peek():
        if cursor.accept("result", "("):
            header.result = cursor.name().name
            cursor.expect(")")
        else:
            cursor.expect("bind")
            label = cursor.bracketed(cursor.argument)[1:]
            header.binding = label[0].value.text[1:-1] if label else header.name.name
    return header


# statement-function := name '(' [list of name] ')' '=' expression
def statement_function_name(assignment: Statement) -> str | None:
    """If it has that shape, which an array element has too. This parses nothing."""
    words, opening = assignment.words, assignment.first + 1
    if words[opening] != "(":
        return None
    closing = assignment.closing(opening)
    has_only_names = all(is_name(word) or word == "," for word in words[opening + 1 : closing])
    is_assigned = words[closing + 1 : closing + 2] == ["="]
    return assignment.keyword if has_only_names and is_assigned else None


def references_to(statement: Statement, functions: tuple[str, ...]) -> list[tuple[tree.Name, str]]:
    """Each use of one of them, with the word that starts its arguments. This parses nothing."""
    words = statement.words
    return [
        (tree.Name(statement, at, at + 1, word), words[at + 2])
        for at, word in enumerate(words[:-2])
        if word in functions and words[at + 1] == "("
    ]


def parse_reference(function: tree.Name) -> tree.Expr:
    return Cursor(function.statement, function.first).primary()


# generic-name := name | ('operator' | 'assignment' | 'read' | 'write') '(' words ')'
def generic_name(cursor: Cursor) -> tree.Name:
    name = cursor.name()
    if name.name in ("operator", "assignment", "read", "write") and cursor.peek() == "(":
        cursor.skip_brackets()
        inner = "".join(cursor.words[name.end + 1 : cursor.at - 1])
        name.name, name.end = f"{name.name}({OPERATOR_SPELLINGS.get(inner, inner)})", cursor.at
    return name


def _attributes(cursor: Cursor) -> list[AttributeSpec]:
    attributes = []
    while cursor.accept(",") and "::" in cursor.words:
        attributes.append(_attribute(cursor))
    cursor.accept("::")
    return attributes


def _attribute(cursor: Cursor) -> AttributeSpec:
    name = cursor.name()
    attribute = AttributeSpec(name.name, name.first, name.end)
    if name.name == "dimension":
        attribute.shape = _shape(cursor)
    cursor.skip_brackets()
    attribute.end = cursor.at
    attribute.detail = "".join(cursor.words[name.end + 1 : cursor.at - 1])
    if name.name == "bind":  # its label keeps its case
        attribute.detail = cursor.statement.text_of(name.end + 1, cursor.at - 1)
    return attribute


def _entities(cursor: Cursor) -> list[Entity]:
    entities = cursor.list_of(lambda: _entity(cursor))
    cursor.expect_end()
    return entities


# entity := name ['(' shape ')'] ['*' length] [('=' | '=>') expression] | '/' name '/'
def _entity(cursor: Cursor) -> Entity:
    if cursor.peek() == "/" and is_name(cursor.peek(1)):
        block = cursor.peek(1)
        cursor.at += 3
        name = tree.Name(cursor.statement, cursor.at - 3, cursor.at, "/common/")
        return Entity(name, common_block=block)
    is_access = cursor.statement.kind in (Kind.PUBLIC, Kind.PRIVATE)
    entity = Entity(generic_name(cursor) if is_access else cursor.name())
    entity.shape = _shape(cursor)
    if cursor.peek() == "[":
        cursor.skip_brackets()
    if cursor.accept("*"):
        entity.length = cursor.character_length()
    if cursor.accept("=") or cursor.accept("=>"):
        entity.initial = cursor.expression()
    elif cursor.accept("/"):  # an initial value in the style of DATA
        first = cursor.at
        while cursor.take() not in ("/", ""):
            pass
        entity.initial = tree.Star(cursor.statement, first, cursor.at)
    entity.end = cursor.at
    return entity


def _shape(cursor: Cursor) -> list[tree.Expr] | None:
    return cursor.bracketed(cursor.subscript) if cursor.peek() == "(" else None

"""The protocol: the editor's messages to calls, and spans to its ranges. pygls does the rest."""

from __future__ import annotations

import logging
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from function import __version__
from function.compose.redaction import Secrets
from function.errors import UserError
from function.lsp import completion, hover, navigation, rename
from function.lsp.reports import Problem
from function.lsp.session import Session
from function.lsp.text import LINE_END, Edit, Span
from function.lsp.view import View
from function.wording import some

NAME = "function-ytt"
PREVIEW, CHOOSE = f"{NAME}.preview", f"{NAME}.chooseSample"

# The seconds for which a request waits: for a file's first reading, and for an edit's render.
_FIRST, _FRESH = 30, 1
_MARKDOWN = lsp.MarkupKind.Markdown


class Server(LanguageServer):
    """It takes whole texts, since pygls ends lines at more characters than the protocol does."""

    def __init__(self) -> None:
        super().__init__(NAME, __version__, lsp.TextDocumentSyncKind.Full)
        self.session = Session(self.publish)
        self.cleanup = ExitStack()
        self.uris: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.previews: dict[str, Path] = {}
        self.published: dict[str, tuple[int | None, list[Problem]]] = {}

    def report_server_error(self, error: Exception, source: Any) -> None:
        if not isinstance(error, _Refusal):
            super().report_server_error(error, source)

    def edited(self, uri: str, version: int, text: str, is_new: bool = False) -> None:
        file = _file(uri)
        if file and Path(file) not in self.previews.values():
            text = text.encode(errors="replace").decode()  # JSON can hold half a character.
            self.session.texts.pop(file, None)
            self.session.texts[file], self.uris[file], self.versions[file] = text, uri, version
            self.session.changed(on_disk=is_new)

    def publish(self) -> None:
        session = self.session
        if not session.is_planned:
            return
        found: dict[str, dict[Any, Problem]] = defaultdict(dict)
        for report in session.reports.values():
            # `compose` has hidden those of a run with a sample.
            secrets = Secrets(report.secrets if report.problems and not report.sample else ())
            for each in sorted(report.problems, key=lambda problem: problem.severity):
                gist = each.span.row, each.gist or each.message
                shown = each._replace(message=secrets.text(each.message))
                found[each.span.file].setdefault(gist, shown)
        others = {*found, *self.published} - session.texts.keys()
        for file in *others, *session.texts:
            problems = sorted(found[file].values(), key=lambda problem: problem.span)
            news = (version := self.versions.get(file)), problems
            if news != self.published.get(file) and session.has_reached(file, "rendered"):
                self.published[file] = news
                diagnostics = list(map(self.diagnostic, problems))
                params = lsp.PublishDiagnosticsParams(self.uri(file), diagnostics, version)
                self.text_document_publish_diagnostics(params)
                if version is None and not problems:
                    del self.published[file]
        for file in self.previews:
            if file in session.texts and session.has_reached(file, "rendered"):
                self.preview(file)

    def diagnostic(self, problem: Problem) -> lsp.Diagnostic:
        severity = lsp.DiagnosticSeverity[problem.severity]
        where, code = self.range(problem.span), problem.name or None
        return lsp.Diagnostic(where, problem.message, severity, code, source=NAME)

    def preview(self, file: str) -> str:
        """Its text, which is also put in a file that only this user can read."""
        text = hover.preview(self.session.views(self.session.documents[file].whole)[0])
        if file not in self.previews:
            name = f"{Path(file).stem}-{len(self.previews) + 1}.rendered.yaml"
            self.previews[file] = self._folder / name
        content, path = text.encode(errors="replace"), self.previews[file]
        if not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)
        return text

    @cached_property
    def _folder(self) -> Path:
        made = tempfile.TemporaryDirectory(prefix=f"{NAME}-")
        return Path(self.cleanup.enter_context(made)).resolve()

    async def known(self, uri: str | None, stage: str = "read", seconds: float = 0) -> str | None:
        """An open file, once its render has come to a stage or the seconds are over."""
        session = self.session
        file = _file(uri) if uri else next(reversed(session.texts), "")
        if file in session.texts and not session.reports_on(file):
            await session.reach(file, "read", _FIRST)
        if seconds:
            await session.reach(file, stage, seconds)
        return file if file in session.texts else None

    async def at(self, params: Any, *wait: Any) -> tuple[View, int, int] | None:
        """The template at a request's position, with its own row and column there."""
        if not (file := await self.known(params.text_document.uri, *wait)):
            return None
        document, position = self.session.documents[file], params.position
        if not (template := document.template_at(position.line)):
            return None
        line, codec = document.lines[position.line], self.workspace.position_codec
        sizes = accumulate(map(codec.client_num_units, line))
        column = sum(size <= position.character for size in sizes) - template.indent
        row = position.line - template.first
        return (self.session.views(template)[0], row, column) if column >= 0 else None

    def uri(self, file: str) -> str:
        return self.uris.get(file) or from_fs_path(file) or file

    def range(self, span: Span) -> lsp.Range:
        line = self.session.documents[span.file].whole.line(span.row)
        count = self.workspace.position_codec.client_num_units
        return lsp.Range(*(lsp.Position(span.row, count(line[:at])) for at in span[2:]))

    def workspace_edit(self, edits: Iterable[Edit]) -> lsp.WorkspaceEdit:
        changes = defaultdict(list)
        for span, text in edits:
            ending = LINE_END.search(self.session.documents[span.file].text)
            text = text.replace("\n", ending[0] if ending else "\n")
            changes[self.uri(span.file)].append(lsp.TextEdit(self.range(span), text))
        return lsp.WorkspaceEdit(changes=dict(changes))


def _file(uri: str) -> str:
    path = to_fs_path(uri)
    return os.path.realpath(path) if path else ""


class _Refusal(JsonRpcException):
    """An answer to a request, and no fault of the server's, so it is not logged."""

    CODE = -32803  # RequestFailed


def _is_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], _Refusal))


server = Server()


def serve() -> None:
    """On standard input and output, until the editor says to exit or goes away."""
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_fault)
    with server.cleanup:
        server.start_io()


@server.feature(lsp.INITIALIZED)
def _start(params: Any) -> None:
    _note_roots(params)
    workspace = server.client_capabilities.workspace
    watching = workspace and workspace.did_change_watched_files
    if watching and watching.dynamic_registration:
        watcher = lsp.FileSystemWatcher("**/*.{yml,yaml,json,star,tmpl,txt,lock}")
        options = lsp.DidChangeWatchedFilesRegistrationOptions([watcher])
        wish = lsp.Registration(NAME, lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(lsp.RegistrationParams([wish]))


@server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def _note_roots(_: Any) -> None:
    uris = [*server.workspace.folders, server.workspace.root_uri]
    server.session.roots = [root for uri in uris if uri and (root := _file(uri))]
    server.session.changed(on_disk=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _open(params: lsp.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    server.edited(document.uri, document.version, document.text, is_new=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _change(params: lsp.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        server.edited(params.text_document.uri, params.text_document.version, change.text)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _close(params: lsp.DidCloseTextDocumentParams) -> None:
    file = _file(params.text_document.uri)
    for each in server.session.texts, server.versions:
        each.pop(file, None)
    server.session.changed(on_disk=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _notice(_: Any) -> None:
    server.session.changed(on_disk=True)


@server.feature(lsp.SHUTDOWN)
async def _shut_down(_: Any) -> None:
    await server.session.close()
    server.cleanup.close()


@server.feature(
    lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[".", '"', "@", "/"])
)
async def _complete(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    if not (place := await server.at(params)):
        return []
    span, choices = completion.complete(*place)
    typed = server.range(span)
    return [
        lsp.CompletionItem(
            each.label,
            kind=lsp.CompletionItemKind[each.kind],
            detail=each.detail or None,
            documentation=each.doc or None,
            text_edit=lsp.TextEdit(typed, each.label + each.suffix),
        )
        for each in choices
    ]


@server.feature(
    lsp.TEXT_DOCUMENT_SIGNATURE_HELP, lsp.SignatureHelpOptions(trigger_characters=["(", ","])
)
async def _signature(params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
    if not (place := await server.at(params)) or not (found := completion.signature(*place)):
        return None
    entry, number = found
    parameters = [lsp.ParameterInformation(each) for each in entry.parameters]
    return lsp.SignatureHelp([lsp.SignatureInformation(*entry, parameters)], 0, number)


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def _hover(params: lsp.HoverParams) -> lsp.Hover | None:
    place = await server.at(params, "rendered", _FRESH)
    if not place or not (found := hover.hover(*place)):
        return None
    return lsp.Hover(lsp.MarkupContent(_MARKDOWN, found[1]), server.range(found[0]))


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
async def _definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    place = await server.at(params, "rendered", _FRESH)
    if not place or not (span := navigation.definition(*place)):
        return None
    return lsp.Location(server.uri(span.file), server.range(span))


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def _outline(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    if not (file := await server.known(params.text_document.uri, "rendered", _FRESH)):
        return []
    document, found = server.session.documents[file], []
    views = (server.session.views(template)[0] for template in document.templates)
    symbols = (each for view in views for each in navigation.outline(view))
    for name, detail, kind, span, rows in sorted(symbols, key=lambda each: each.span):
        last = max(rows[-1], span.row)
        end = server.range(Span(file, last, 0, len(document.whole.line(last)))).end
        whole = lsp.Range(lsp.Position(min(rows[0], span.row), 0), end)
        found.append(
            lsp.DocumentSymbol(name, lsp.SymbolKind[kind], whole, server.range(span), detail)
        )
    return found


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION)
async def _actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    uri, only = params.text_document.uri, params.context.only
    if not (file := await server.known(uri, "rendered", _FRESH)):
        return []
    version, problems = server.published.get(file, (None, []))
    actions = [
        lsp.CodeAction(
            'Put a space after "#@"' if fix.text == " " else f"Change to {fix.text}",
            lsp.CodeActionKind.QuickFix,
            [server.diagnostic(each)],
            is_preferred=fix == each.fixes[0],
            edit=server.workspace_edit([fix]),
        )
        for each in problems
        for fix in each.fixes
        if params.range.start.line <= each.span.row <= params.range.end.line
        if version == server.versions[file]
    ]
    reports = server.session.reports_on(file)
    commands = {PREVIEW: "Show what this file renders"} if reports else {}
    if any(report.samples for report in reports):
        commands[CHOOSE] = "Choose the sample XR"
    for name, title in commands.items():
        command = lsp.Command(title, name, arguments=[uri])
        actions.append(lsp.CodeAction(title, lsp.CodeActionKind.Source, command=command))
    return [each for each in actions if not only or each.kind in only]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
async def _prepare_rename(params: lsp.PrepareRenameParams) -> lsp.Range | None:
    place = await server.at(params)
    mention = place and navigation.mention_at(place[0].template, *place[1:])
    return server.range(mention.span) if mention else None


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
async def _rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    place = await server.at(params, "whole", _FIRST)
    if not place or not (mention := navigation.mention_at(place[0].template, *place[1:])):
        raise _Refusal("only a resource can be renamed, where its name is written out whole")
    if not server.session.has_reached(mention.span.file, "whole"):
        raise _Refusal("the templates are still being rendered; try again")
    views = server.session.views(place[0].template)
    try:
        return server.workspace_edit(rename.rename(views, mention.name, params.new_name))
    except UserError as error:
        raise _Refusal(error.message) from None


@server.command(PREVIEW)
async def _preview(*arguments: Any) -> str:
    """It takes a file's URI. With none it is for the file that was edited last."""
    if not (file := await server.known(next(iter(arguments), None), "rendered", _FIRST)):
        raise _Refusal("open a template first")
    text, window = server.preview(file), server.client_capabilities.window
    if window and window.show_document and window.show_document.support:
        uri = server.uri(str(server.previews[file]))
        server.window_show_document(lsp.ShowDocumentParams(uri, take_focus=True))
    else:
        where = f"The preview is in {server.previews[file]}"
        server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, where))
    return text


@server.command(CHOOSE)
async def _choose(*arguments: Any) -> str | None:
    """It takes a URI likewise, and then a sample's label. With no label it asks."""
    file = await server.known(next(iter(arguments), None))
    reports = server.session.reports_on(file or "")
    keys = {label: report.key for report in reversed(reports) for label in report.samples}
    if not keys:
        raise _Refusal("no sample XR was found; put one beside the Composition, or in its project")
    label = arguments[1] if arguments[1:] else None
    if label is None:
        question = f"The sample XR is {reports[0].sample}. Which shall it be?"
        items = [lsp.MessageActionItem(each) for each in keys]
        params = lsp.ShowMessageRequestParams(lsp.MessageType.Info, question, items)
        if not (answer := await server.window_show_message_request_async(params)):
            return None
        label = answer.title
    if label not in keys:
        raise _Refusal(f"there is no sample {label}; there is {some(list(keys))}")
    for report in reversed(reports):
        if label in report.samples:
            server.session.chosen.pop(report.key, None)
            server.session.chosen[report.key] = label
    server.session.changed()
    return str(label)

/** The two features whose answers VS Code merges with rust-analyzer's: implementations and hovers. */
import * as vscode from "vscode";
import { type BaseLanguageClient, HoverRequest, type Middleware } from "vscode-languageclient/node";

type Place = vscode.Location | vscode.LocationLink;

/** The positions that the other providers are being asked about. That question comes to us too. */
const asking = new Set<string>();

export const middleware: Middleware = {
  provideImplementation: (...request) => withoutRepeats(...request),
  provideHover: () => undefined, // `showHoversLast` does
};

/**
 * Puts our hover below the signature and the documentation. VS Code orders providers by how closely their selectors
 * fit, and only then by which server started last, so ours has the loosest selector there is.
 */
export function showHoversLast(client: BaseLanguageClient): vscode.Disposable {
  return vscode.languages.registerHoverProvider("*", {
    async provideHover(document, position, token) {
      if (!client.isRunning() || !client.getFeature(HoverRequest.method).getProvider(document)) return undefined;
      const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
      return client.protocol2CodeConverter.asHover(await client.sendRequest(HoverRequest.type, params, token));
    },
  });
}

/** Leaves out the implementations that another provider has given. */
const withoutRepeats: Required<Middleware>["provideImplementation"] = async (document, position, token, next) => {
  const key = `${document.uri.toString()}:${document.offsetAt(position)}`;
  if (asking.has(key)) return [];
  const ours = [(await next(document, position, token)) ?? []].flat() as vscode.Location[];
  if (!ours.length) return [];
  asking.add(key);
  try {
    const command = "vscode.executeImplementationProvider";
    const theirs = (await vscode.commands.executeCommand<Place[]>(command, document.uri, position)).map(named);
    return ours.filter(
      ({ uri, range }) => !theirs.some((each) => each.uri.fsPath === uri.fsPath && each.range.contains(range.start)),
    );
  } finally {
    asking.delete(key);
  }
};

function named(place: Place): vscode.Location {
  return "uri" in place ? place : new vscode.Location(place.targetUri, place.targetSelectionRange ?? place.targetRange);
}

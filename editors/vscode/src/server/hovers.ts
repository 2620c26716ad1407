import * as vscode from "vscode";
import { type BaseLanguageClient, HoverRequest } from "vscode-languageclient/node";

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

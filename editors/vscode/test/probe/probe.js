// Stands in for the user's other extensions: a linter, and a chat agent that calls tools.
const vscode = require("vscode");

exports.activate = () => {
  const problems = vscode.languages.createDiagnosticCollection();
  vscode.workspace.onDidChangeTextDocument(({ document }) => {
    const offset = document.getText().indexOf("rebate");
    if (offset < 0 || document.uri.scheme !== "file") return;
    const range = new vscode.Range(document.positionAt(offset), document.positionAt(offset + 6));
    problems.set(document.uri, [new vscode.Diagnostic(range, '"rebate" is not defined')]);
  });

  vscode.commands.registerCommand("probe.callTool", async () => {
    const { input, tokenBudget } = JSON.parse(await vscode.window.showInputBox({ title: "Call" }));
    // One token a character, so that the caller counts far more than the server does.
    const countTokens = async (text) => text.length;
    const tokenizationOptions = tokenBudget && { tokenBudget, countTokens };
    const result = await vscode.lm.invokeTool("ctxmode_context", { input, tokenizationOptions });
    await vscode.env.clipboard.writeText(`tool:${result.content[0].value}`);
  });
};

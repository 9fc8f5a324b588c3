// Starts `spawnsafe server` in the selected Python environment, and again whenever another is selected.

const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

// With -P, no file of the workspace can be imported in place of a module of the server.
const COMMAND = ["-P", "-m", "flake8_spawnsafe"];

let client;
let lastRestart = Promise.resolve();

async function activate(context) {
  const environments = (await vscode.extensions.getExtension("ms-python.python")?.activate())?.environments;
  const outputChannel = vscode.window.createOutputChannel("spawnsafe", { log: true });
  const restart = () => {
    lastRestart = lastRestart
      .then(stop)
      .then(() => start(environments, outputChannel))
      .catch((error) => outputChannel.error(error));
    return lastRestart;
  };
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("spawnsafe.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("spawnsafe") && restart()),
  );
  environments?.onDidChangeActiveEnvironmentPath(restart, null, context.subscriptions);
  await restart();
}

async function start(environments, outputChannel) {
  const settings = vscode.workspace.getConfiguration("spawnsafe");
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const python = settings.get("python") || (await selectedPython(environments, folder));
  const options = { cwd: folder?.fsPath };
  try {
    await promisify(execFile)(python, [...COMMAND, "--version"], options);
  } catch (error) {
    outputChannel.error(error.message);
    vscode.window.showWarningMessage(
      `spawnsafe cannot run with ${python}. Install flake8-spawnsafe there (it needs Python 3.11 or newer), ` +
        "or set spawnsafe.python to a Python that has it.",
    );
    return;
  }
  const server = { command: python, args: [...COMMAND, "server", ...settings.get("args")], options };
  const documentSelector = [{ scheme: "file", language: "python" }];
  client = new LanguageClient("spawnsafe", server, { documentSelector, outputChannel });
  await client.start();
}

async function selectedPython(environments, folder) {
  const environment = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
  return environment?.executable.uri?.fsPath ?? (process.platform === "win32" ? "python" : "python3");
}

async function stop() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.dispose();
}

module.exports = { activate, deactivate: stop };

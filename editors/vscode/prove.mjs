// Installs spawnsafe.vsix in code-server, opens a copy of examples/ in Chromium, and applies the quick fixes.
// docs/editors.md says how to run it. It needs Linux or macOS, and uses only the loopback interface.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { parseArgs } from "node:util";
import { chromium } from "playwright-core";

const { values: options } = parseArgs({
  options: {
    python: { type: "string" },
    "python-extension": { type: "string" },
    "code-server": { type: "string", default: "code-server" },
    chromium: { type: "string", default: "/usr/bin/chromium" },
    screenshot: { type: "string" },
  },
});
assert(options.python, "--python must name a Python that has flake8-spawnsafe installed");

const here = import.meta.dirname;
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "spawnsafe-"));
const [project, data, extensions] = ["examples", "data", "extensions"].map((name) => path.join(scratch, name));
const folders = ["--user-data-dir", data, "--extensions-dir", extensions, "--config", path.join(scratch, "config")];
const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };

function prepare() {
  fs.cpSync(path.join(here, "../../examples"), project, { recursive: true, filter: (file) => !file.includes("__") });
  const pythonExtension = options["python-extension"];
  if (pythonExtension) {
    fs.cpSync(pythonExtension, path.join(extensions, path.basename(pythonExtension)), { recursive: true });
  }
  const settings = {
    [pythonExtension ? "python.defaultInterpreterPath" : "spawnsafe.python"]: options.python,
    "python.experiments.enabled": false,
    "python.languageServer": "None",
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": false,
    "chat.disableAIFeatures": true,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
    "editor.minimap.enabled": false,
    "files.autoSave": "off",
    "remote.autoForwardPorts": false,
  };
  for (const scope of ["User", "Machine"]) {
    fs.mkdirSync(path.join(data, scope), { recursive: true });
    fs.writeFileSync(path.join(data, scope, "settings.json"), JSON.stringify(settings));
  }
  execFileSync(options["code-server"], [...folders, "--install-extension", path.join(here, "spawnsafe.vsix")], { env });
}

async function addressOf(server) {
  for await (const line of readline.createInterface(server.stdout)) {
    const address = /listening on (http:\S+)/.exec(line)?.[1];
    if (address) return address;
  }
  throw new Error("code-server ended");
}

async function command(page, title) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`>${title}`);
  await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: title }).waitFor();
  await page.keyboard.press("Enter");
}

async function offerFix(page, code, title) {
  await page.locator(".markers-panel .monaco-list-row", { hasText: code }).first().click();
  await command(page, "View: Focus Active Editor Group");
  await page.locator(".editor-instance .monaco-editor.focused").waitFor();
  await page.waitForTimeout(1000); // VS Code closes a menu that opens while it is still revealing the line.
  await page.keyboard.press("ControlOrMeta+Period");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: title }).waitFor();
}

async function applyFix(page, code) {
  await page.keyboard.press("Enter");
  await page.locator(".markers-panel .monaco-list-row", { hasText: code }).first().waitFor({ state: "detached" });
  console.log(`${code}: seen, fixed and gone`);
}

async function prove(page) {
  await page.locator(".explorer-item", { hasText: "train.py" }).dblclick();
  await page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  await command(page, "Problems: Focus on Problems View");
  await command(page, "View: Toggle Primary Side Bar Visibility");

  await offerFix(page, "SPN301", "Fix SPN301 in dataset.py");
  if (options.screenshot) await page.screenshot({ path: options.screenshot });
  await applyFix(page, "SPN301");
  await offerFix(page, "SPN201", "Fix SPN201");
  await applyFix(page, "SPN201");

  await command(page, "File: Save All Files");
  await page.locator(".tab.dirty").first().waitFor({ state: "detached" });
  console.log(execFileSync(options.python, ["-m", "flake8_spawnsafe", "check", project], { encoding: "utf8" }).trim());
}

prepare();
const flags = ["--auth=none", "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
const server = spawn(options["code-server"], [...folders, ...flags, "--bind-addr=127.0.0.1:0"], {
  env,
  detached: true,
  stdio: ["ignore", "pipe", "inherit"],
});
let browser, page;
try {
  const address = await addressOf(server);
  server.stdout.resume();
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];
  browser = await chromium.launch({ executablePath: options.chromium, args });
  page = await browser.newPage({ viewport: { width: 1280, height: 900 }, colorScheme: "dark" });
  page.setDefaultTimeout(60_000);
  await page.goto(`${address}?folder=${encodeURIComponent(project)}`);
  await prove(page);
} catch (error) {
  if (options.screenshot) await page?.screenshot({ path: options.screenshot });
  throw error;
} finally {
  await browser?.close();
  process.kill(-server.pid, "SIGKILL");
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}

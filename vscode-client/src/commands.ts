/** How commands are registered and offered. */

import * as vscode from "vscode";

import { describe } from "./text";

export type Invocation = [command: string, ...parameters: unknown[]];
type Show = (message: string, ...choices: string[]) => Thenable<string | undefined>;

/** Registers each handler as `backstory.<name>`. A failure is shown in the server's own words. */
export function registerCommands(handlers: Record<string, (...parameters: never[]) => unknown>): vscode.Disposable {
  const registered = Object.entries(handlers).map(([name, handler]) =>
    vscode.commands.registerCommand(`backstory.${name}`, (...parameters: never[]) =>
      reportingFailure(() => handler(...parameters)),
    ),
  );
  return vscode.Disposable.from(...registered);
}

export async function reportingFailure(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    void vscode.window.showErrorMessage(`Backstory: ${describe(error)}`);
  }
}

/** Shows a message with a button for each choice, without waiting for one to be pressed. */
export function offer(show: Show, message: string, choices: Record<string, Invocation | undefined>): void {
  void show(message, ...Object.keys(choices)).then((choice) => {
    const invocation = choice && choices[choice];
    if (invocation) void vscode.commands.executeCommand(...invocation);
  });
}

export function setContext(name: string, value: unknown): void {
  void vscode.commands.executeCommand("setContext", `backstory.${name}`, value);
}

export function confirmBriefly(message: string): void {
  vscode.window.setStatusBarMessage(`$(check) ${message}`, 5000);
}

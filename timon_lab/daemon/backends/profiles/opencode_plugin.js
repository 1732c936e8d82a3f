import process from "node:process";

// opencode asks about the programs in a command, so it would run `> file` or `cd . > file` unasked.
// A leading `:` is a program that does nothing, and makes it ask.
const PREFIX = ": ; ";

export const AskAboutRedirections = async () => ({
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool === "bash" && /[<>]/.test(args.command) && !args.command.startsWith(PREFIX)) {
      args.command = PREFIX + args.command;
    }
  },
});

// opencode puts the prompt's path before it. That has the mission's ID, so no provider's cache would hit.
const LABEL = `Instructions from: ${process.env.OPENCODE_TEST_HOME}/prompt.md\n`;

export const LeaveOutThePromptsPath = async () => ({
  "experimental.chat.system.transform": async (_, { system }) => {
    system.forEach((text, index) => (system[index] = text.replace(LABEL, "\n")));
  },
});

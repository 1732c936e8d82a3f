import { createReadStream, statSync } from "node:fs";
import { resolve } from "node:path";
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

const LIMIT = JSON.parse(process.env.TIMON_READ_LIMIT ?? "null");
const SEEN_NOT_READ = /\.(pdf|png|jpe?g|gif|webp)$/i;
const NEWLINE = 10;

// The rule of `ReadLimit.refuses`.
async function tooMuch(file, firstLine, lines) {
  const found = statSync(file);
  if (SEEN_NOT_READ.test(file) || !found.isFile() || found.size <= LIMIT.most_bytes) return false;
  let [number, taken] = [1, 0];
  for await (const chunk of createReadStream(file)) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      if (number >= firstLine + lines) return false;
      if (number >= firstLine && (taken += end - start) > LIMIT.most_bytes) return true;
      if (chunk[end - 1] === NEWLINE) number++;
      start = end;
    }
  }
  return false;
}

export const RefuseLargeReads = async ({ directory }) => ({
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool !== "read" || !LIMIT) return;
    const [first, lines] = [Math.max(Number(args.offset) || 1, 1), args.limit > 0 ? Number(args.limit) : Infinity];
    // A file that cannot be read is left for opencode to report.
    const refused = await tooMuch(resolve(directory, String(args.filePath)), first, lines).catch(() => false);
    if (refused) throw new Error(LIMIT.refusal);
  },
});

// opencode puts the prompt's path before it. That has the mission's ID, so no provider's cache would hit.
const LABEL = `Instructions from: ${process.env.OPENCODE_TEST_HOME}/prompt.md\n`;

export const LeaveOutThePromptsPath = async () => ({
  "experimental.chat.system.transform": async (_, { system }) => {
    system.forEach((text, index) => (system[index] = text.replace(LABEL, "\n")));
  },
});

const [OWN_TMPDIR, USERS_TMPDIR] = JSON.parse(process.env.TIMON_TMPDIRS ?? "[]");

export const KeepOwnSettingsFromTheShell = async () => ({
  "shell.env": async (_, { env }) => {
    env.OPENCODE_SERVER_PASSWORD = "";
    // A launcher may have chosen another.
    if (USERS_TMPDIR && process.env.TMPDIR === OWN_TMPDIR) env.TMPDIR = USERS_TMPDIR;
  },
});

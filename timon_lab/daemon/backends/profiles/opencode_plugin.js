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

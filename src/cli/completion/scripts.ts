import { Argument, Command } from '@commander-js/extra-typings';
import { Exit } from '../../invocation/exit-status.js';
import type { Invocation } from '../../invocation/invocation.js';
import type { Verb } from '../../invocation/verb.js';

// Each script hands over the line as typed, and gets back `files`, or `words` and then the candidates.
const SCRIPTS: Record<string, string> = {
  bash: `_swssctl() {
  local reply
  mapfile -t reply < <("$1" __complete bash "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  COMPREPLY=("\${reply[@]:1}")
  if [[ \${reply[0]} == files ]]; then compopt -o default; fi
}
complete -F _swssctl swssctl
`,
  zsh: `#compdef swssctl
_swssctl() {
  local -a answer
  answer=("\${(@f)$("\${(Q)words[1]}" __complete zsh "\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  if [[ $answer[1] == files ]]; then _files; else compadd -- "\${(@)answer[2,-1]}"; fi
}
if [[ $funcstack[1] == _swssctl ]]; then _swssctl "$@"; else compdef _swssctl swssctl; fi
`,
  fish: `function __swssctl_complete
    set -l answer (swssctl __complete fish (commandline -cp | string collect) 2>/dev/null)
    if test "$answer[1]" = files
        __fish_complete_path (commandline -ct)
    else if set -q answer[2]
        printf '%s\\n' $answer[2..]
    end
end
complete -c swssctl -f -k -a '(__swssctl_complete)'
`,
};

const command = () =>
  new Command('completion')
    .summary('print a shell completion script')
    .description(
      'Print a script that completes commands, options, and the names of live tables, keys and fields.',
    )
    .addArgument(new Argument('<SHELL>', 'the shell').choices(Object.keys(SCRIPTS)));

export const completionVerb: Verb = {
  command: command,
  examples: [
    ['source <(swssctl completion bash)', 'Turn it on in bash; in zsh, do the same after compinit'],
    ['swssctl completion fish > swssctl.fish', 'Make a file for ~/.config/fish/completions'],
  ],
  run: async ({ args, stdout }: Invocation) => {
    await stdout.write(SCRIPTS[args[0]]);
    return Exit.done;
  },
};

import { Chalk } from 'chalk';

export type Paint = (text: string) => string;
export type ColorChoice = 'auto' | 'always' | 'never';

export interface Style {
  readonly added: Paint;
  readonly removed: Paint;
  readonly changed: Paint;
  readonly quiet: Paint;
  readonly strong: Paint;
  /** The same name always gets the same colour. */
  readonly source: (name: string) => Paint;
}

const plain: Paint = (text) => text;

export const PLAIN_STYLE: Style = {
  added: plain,
  removed: plain,
  changed: plain,
  quiet: plain,
  strong: plain,
  source: () => plain,
};

/** chalk does not honour NO_COLOR, so the choice is made here. */
export function chooseStyle(choice: ColorChoice, isTerminal: boolean, env: NodeJS.ProcessEnv): Style {
  if (choice === 'never' || (choice === 'auto' && (!isTerminal || env.NO_COLOR || env.TERM === 'dumb'))) {
    return PLAIN_STYLE;
  }
  const chalk = new Chalk({ level: 1 });
  const palette = [chalk.cyan, chalk.magenta, chalk.blueBright, chalk.cyanBright, chalk.magentaBright];
  return {
    added: chalk.green,
    removed: chalk.red,
    changed: chalk.yellow,
    quiet: chalk.dim,
    strong: chalk.bold,
    source: (name) => {
      let hash = 0;
      for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 9973;
      return palette[hash % palette.length];
    },
  };
}

const STATES = new Map<string, 'added' | 'removed'>([
  ['up', 'added'],
  ['down', 'removed'],
]);

/** A new value. Green and red are for a link's state, so no other value gets them. */
export function paintValue(text: string, style: Style): string {
  return style[STATES.get(text) ?? 'strong'](text);
}

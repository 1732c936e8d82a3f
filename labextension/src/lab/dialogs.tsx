import { Dialog, showDialog } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';
import { useState } from 'react';

import { messageOf } from '../api/transport';
import { NameField } from '../views/agents/NameField';
import { Problem } from '../views/common/states';
import type { NameQuestion } from '../views/host';
import { type Services, ServicesContext } from '../views/services';

interface BodyProps {
  question: NameQuestion;
  /** What was typed, which outlives the dialog. */
  answer: { name: string; refusal?: string };
}

function Body({ question, answer }: BodyProps) {
  const [name, setName] = useState(answer.name);
  const [refused] = useState(answer.name);
  const change = (next: string) => setName((answer.name = next));
  return (
    <div className="timon timon-form timon-name-dialog">
      <p>{question.body}</p>
      <NameField name={name} current={question.current} onChange={change} autoFocus />
      {name === refused && <Problem message={answer.refusal} />}
    </div>
  );
}

/** After a refusal it asks again, with the reason and what was typed. */
export async function askName(services: Services, question: NameQuestion): Promise<void> {
  const answer: BodyProps['answer'] = { name: question.initial };
  do {
    const { button } = await showDialog({
      title: question.title,
      body: (
        <ServicesContext.Provider value={services}>
          <Body question={question} answer={answer} />
        </ServicesContext.Provider>
      ),
      buttons: [Dialog.cancelButton(), Dialog.okButton({ label: question.action })],
      focusNodeSelector: 'input'
    });
    if (!button.accept) return;
    answer.refusal = await question.apply(answer.name.trim()).then(() => undefined, messageOf);
  } while (answer.refusal !== undefined);
}

/** Lab's own dialog for this gives its list no name that a screen reader could say. */
export async function askWhich(title: string, items: string[], current = 0): Promise<string | null> {
  const list = document.createElement('select');
  list.ariaLabel = title;
  list.append(...items.map(item => new Option(item, item)));
  list.selectedIndex = current;
  const body = new Widget();
  body.node.append(list);
  return (await showDialog({ title, body, focusNodeSelector: 'select' })).button.accept ? list.value : null;
}

export function inform(title: string, points: string[]): Promise<unknown> {
  const body = (
    <ul className="timon-points">
      {points.map((point, index) => (
        <li key={index}>{point}</li>
      ))}
    </ul>
  );
  return showDialog({ title, body, buttons: [Dialog.okButton()] });
}

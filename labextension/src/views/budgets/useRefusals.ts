import { type FormEvent, useEffect, useRef, useState } from 'react';

import { messageOf } from '../../api/transport';

/** By field, why it was refused. `form` is for what concerns no single field. */
export type Refusals<Name extends string> = Partial<Record<Name | 'form', string>>;

/** Submits a form once at a time, and gives the keyboard to the first field that was refused. */
export function useRefusals<Name extends string>(save: () => Promise<Refusals<Name>>) {
  const form = useRef<HTMLFormElement>(null);
  const [busy, setBusy] = useState(false);
  const [refusals, setRefusals] = useState<Refusals<Name>>({});
  const [round, setRound] = useState(0);
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid]')?.focus(), [round]);

  const onSubmit = (event: FormEvent) => {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    void save()
      .catch((error: unknown) => ({ form: messageOf(error) }) as Refusals<Name>)
      .then(found => {
        setBusy(false);
        setRefusals(found);
        setRound(last => last + 1);
      });
  };
  const forget = (...names: Name[]) =>
    setRefusals(last => ({
      ...last,
      form: undefined,
      ...Object.fromEntries(names.map(name => [name, undefined]))
    }));
  return { refusals, forget, busy, formProps: { ref: form, onSubmit } };
}

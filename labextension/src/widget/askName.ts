import { messageOf } from '../api/transport';
import type { NameQuestion } from '../views/host';

/** After a refusal it asks again, with the reason and what was typed. `prompt` gives null for Cancel. */
export async function askName(
  { title, body, initial, apply }: NameQuestion,
  prompt: (text: string, initial: string) => Promise<string | null> | string | null
): Promise<void> {
  let name = await prompt(`${title}. ${body}`, initial);
  while (name !== null) {
    const refusal = await apply(name.trim()).then(() => null, messageOf);
    name = refusal && (await prompt(`${title}. ${refusal}`, name));
  }
}

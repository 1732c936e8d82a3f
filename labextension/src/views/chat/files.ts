import type { Attachment } from '../../api/generated';

const LARGEST_MB = 20;

export function readAttachment(file: File): Promise<Attachment> {
  return new Promise((resolve, reject) => {
    if (file.size > LARGEST_MB * 1e6) {
      throw new Error(
        `${file.name} is over ${LARGEST_MB} MB. Put it in the agent's folder and mention it with @.`
      );
    }
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.onload = () => {
      const data = (reader.result as string).split(',').at(-1) ?? '';
      resolve({ name: file.name, media_type: file.type || 'application/octet-stream', data });
    };
    reader.readAsDataURL(file);
  });
}

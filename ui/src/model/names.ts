export const randomName = () =>
  [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");

/** The id of a draft whose workflow does not exist yet. */
export const newDraftId = () => `new.${randomName()}`;

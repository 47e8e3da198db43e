/** With `?ticket=`, this gives a transfer's content, once. The page's bundle imports it. */
export const CONTENT_PATH = "content";

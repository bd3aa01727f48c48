/** Logging in to Google Cloud, and requests to its JSON APIs. Google's library is loaded on first use. */
export { connectToGoogle, type GoogleConnection } from "./connection.ts";
export { GoogleError, jsonOf, jsonRequest } from "./json_api.ts";
export {
  type GoogleLoginSettings,
  loginSettings,
  readPathOrContent,
  withoutLogin,
} from "./login_settings.ts";

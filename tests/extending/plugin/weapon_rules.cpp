// Stands for a studio's own library, which a plug-in links.
extern "C" int WeaponRulesVersion() { return 1; }

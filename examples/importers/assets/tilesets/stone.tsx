<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="stone" tilewidth="8" tileheight="8" tilecount="4" columns="4">
 <image source="stone.png" width="32" height="8"/>
</tileset>
